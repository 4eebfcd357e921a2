"""From a model and data to frozen records. No instrument knows a command or a view."""
