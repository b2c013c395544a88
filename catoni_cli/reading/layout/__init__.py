"""What is worked out about a table: its delimiter, header, margins and summaries."""
