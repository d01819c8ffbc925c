"""Classifiers: rules that are learnt from labelled photos, and give each pixel a class."""
