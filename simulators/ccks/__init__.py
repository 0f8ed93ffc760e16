"""The experiment of the CQAAL paper (Cai, Zhou and Zheng, arXiv 2008.12548) on CCKS-2017."""
