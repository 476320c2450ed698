"""What a report is made of: figures in words, tables and plots."""
