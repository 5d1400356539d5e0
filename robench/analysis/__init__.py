"""From records to boards, comparisons and statistics. It draws nothing."""
