"""Write claims.csv and new.csv: generated insurance claims, of which about 7% are fraudulent."""

import csv

import numpy as np

random = np.random.default_rng(0)
CUSTOMER_RISKS = random.normal(0, 0.7, 500)
PHRASES = [
    "water damage in the kitchen",
    "rear bumper was dented",
    "phone stolen on a train",
    "storm broke a window",
]


def make_claim(number: int) -> dict[str, object]:
    customer = random.integers(len(CUSTOMER_RISKS))
    amount, days = random.lognormal(7, 0.9), int(random.integers(1, 900))
    channel = random.choice(["web", "phone", "agent"])
    log_odds = -3.75 + CUSTOMER_RISKS[customer] + 0.9 * (np.log(amount) - 7)
    log_odds += 2 * (days < 90) + 0.8 * (channel == "web")
    is_fraud = random.random() < 1 / (1 + np.exp(-log_odds))
    has_receipt = random.random() > (0.6 if is_fraud else 0.25)
    return {
        "id": f"CL{number:06}",
        "customer": f"C{customer:04}",
        "amount": round(amount, 2),
        "policy_days": days,
        "channel": channel,
        "note": f"{random.choice(PHRASES)}, {'receipt attached' if has_receipt else 'receipt lost'}, case {number}",
        "fraud": "yes" if is_fraud else "no",
    }


claims = [make_claim(number) for number in range(2050)]
columns = list(claims[0])
for path, rows, names in [
    ("claims.csv", claims[:2000], columns),
    ("new.csv", claims[2000:], columns[:-1]),
]:
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, names, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
print(f"{np.mean([claim['fraud'] == 'yes' for claim in claims]):.1%} of the claims are fraudulent")
