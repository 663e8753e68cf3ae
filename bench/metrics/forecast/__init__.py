"""Forecasts of what trained models will gain, from kernel ridge regression on known labels."""
