"""Calibrate sites, and fit, judge and send out their models."""
