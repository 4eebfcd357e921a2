"""Does extraction recover the seven Tomita languages from networks trained on them?"""
