"""Models that can only be asked: functions, and networks that run themselves."""
