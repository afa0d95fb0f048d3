"""The setup files, result files and paired testers of Weka's Experimenter."""
