"""The desk: its logbook, alarm queue, procedures and reports."""
