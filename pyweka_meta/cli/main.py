"""The command line's entry point: dispatches a command, and reports a failure in one line."""

import gc
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any, NoReturn

from pyweka_meta.cli import interruption
from pyweka_meta.core.option_parser import Arguments
from pyweka_meta.core.registry import make_scheme
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.interrupts import raise_if_interrupted
lazy from pyweka_meta.cli.help import format_help

USAGE = """\
Weka's meta package, without Java.

  pyweka-meta SCHEME -t FILE [options]      train and evaluate, as in StackingMDT -t train.arff -x 10
  pyweka-meta FILTER -i FILE [options]      filter a file
  pyweka-meta compare FILE... -W SCHEME...  compare schemes over files
  pyweka-meta predict MODEL FILE            write a saved model's predictions as CSV
  pyweka-meta show MODEL                    print what a model file holds
  pyweka-meta list                          list everything that can be run

Add -h to any of them for its options. A scheme also runs as python -m pyweka_meta.NAME.
"""
_JVM_FLAGS_WITH_VALUE = ("-cp", "-classpath", "--class-path", "--add-opens", "--add-exports")
_JVM_PREFIXES = ("-X", "-D", "-server", "-ea", "-verbose", "--add-", "-mx", "-no-scan", "-no-load")
#: Classes that only run the class named by their first argument.
_LAUNCHERS = ("weka.Run", "weka.attributeSelection.AttributeSelection")
_HELP_FLAGS = ("-h", "-help", "--help", "-info", "-synopsis")
#: The module in ``commands`` for each verb, and for each kind of scheme that is not a command.
_VERB_MODULES = {"compare": "compare", "list": "list_schemes", "predict": "predict", "show": "show"}
_KIND_MODULES = {
    "classifier": "classify",
    "filter": "filter",
    "attribute evaluator": "select_attributes",
}
_RUNNABLE_KINDS = (*_KIND_MODULES, "command", "tokenizer")


def _strip_jvm_arguments(argv: list[str]) -> list[str]:
    while argv:
        if argv[0] in _JVM_FLAGS_WITH_VALUE:
            argv = argv[2:]
        elif argv[0] in _LAUNCHERS or argv[0].startswith(_JVM_PREFIXES):
            argv = argv[1:]
        else:
            break
    return argv


def _import_command(module_name: str) -> Any:
    return import_module(f"pyweka_meta.cli.commands.{module_name}")


def _run_scheme(name: str, tokens: list[str]) -> int:
    scheme, arguments = make_scheme(name, [], _RUNNABLE_KINDS), Arguments(tokens)
    is_command = scheme.kind not in _KIND_MODULES
    command = scheme if is_command else _import_command(_KIND_MODULES[scheme.kind]).Command()
    scheme_flags = [option.flag for option in scheme.declared_options.values()]
    if "--help" in tokens or set(arguments.scheme_tokens) & set(_HELP_FLAGS) - set(scheme_flags):
        print(format_help(scheme, command), end="")
        return 0
    if is_command:
        command.take_options(arguments)
        return int(command.resolve_options().run(arguments))
    # A scheme that has -metric takes it. For any other, the command reports that metric.
    # A loaded model is not trained again, so its -metric can only be the command's.
    is_loaded = "-l" in arguments.scheme_tokens
    skipped_flags = set() if is_loaded else {"-metric"}.intersection(scheme_flags)
    command.take_options(arguments, skipped_flags=skipped_flags)
    arguments.reject_misplaced(scheme_flags)
    scheme_tokens = arguments.get_remaining()
    scheme = make_scheme(name, scheme_tokens, _RUNNABLE_KINDS)
    return int(command.resolve_options().run(scheme, scheme_tokens))


def run_command(argv: Sequence[str]) -> int:
    """Run one command line and return its exit status. Invalid input raises InputError."""
    name, *tokens = _strip_jvm_arguments(list(argv)) or ["-h"]
    if name in (*_HELP_FLAGS, "help"):
        print(USAGE, end="")
        return 0
    if name == "--version":
        print(import_module("pyweka_meta").__version__)
        return 0
    if name in _VERB_MODULES:
        verb = _import_command(_VERB_MODULES[name])
        if {"-h", "--help"}.intersection(tokens):
            print(verb.__doc__, end="")
            return 0
        return int(verb.run([name, *tokens]))
    if name.startswith("-"):
        raise InputError(
            f"name a scheme before {name}, as in: pyweka-meta StackingMDT -t train.arff"
        )
    return _run_scheme(name, tokens)


@cache
def _print_diagnostic(message: str) -> None:
    """Print a message once, even if every fold raises it."""
    print("pyweka-meta:", " ".join(message.splitlines()), file=sys.stderr)


def _run_reporting_errors(argv: Sequence[str]) -> int:
    try:
        try:
            status = run_command(argv)
        finally:
            # A library may have swallowed the interrupt, or converted it to another error.
            raise_if_interrupted()
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        print(interruption.MESSAGE, file=sys.stderr)
        return interruption.STATUS
    except BrokenPipeError:
        return 141
    except MemoryError:
        _print_diagnostic("out of memory; use fewer rows, or -jobs 1")
    except (InputError, ImportError) as error:
        _print_diagnostic(str(error))
    except OSError as error:
        _print_diagnostic(f"{error.filename or 'the output'}: {error.strerror or error}")
    # A report that was printed before an output file failed must not be lost.
    with suppress(OSError):
        sys.stdout.flush()
    return 1


def _restart_in_utf8_mode() -> None:
    """Restart if an ASCII locale left arguments undecoded, so that names match those in files."""
    is_ascii = sys.getfilesystemencoding() == "ascii" and "utf8" not in sys._xoptions
    if is_ascii and not all(map(str.isascii, sys.argv)):
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


def main(argv: Sequence[str] | None = None) -> NoReturn:
    _restart_in_utf8_mode()
    # Our own threads use the cores. This must come before numpy is imported.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = "1"
    # Imports create many objects and no garbage, so fewer collections shorten start-up.
    gc.set_threshold(100_000)
    warnings.showwarning = lambda message, *args, **kwargs: _print_diagnostic(str(message))
    interruption.stop_promptly()
    sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    status = _run_reporting_errors(sys.argv[1:] if argv is None else argv)
    if "distributed" in sys.modules or sys.getprofile() or sys.gettrace():
        sys.exit(status)
    with suppress(OSError):
        sys.stderr.flush()
    # Every file is closed, and interpreter shutdown would only wait for stopped threads.
    os._exit(status)
