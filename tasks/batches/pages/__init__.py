"""The console pages for batches and schedules."""
