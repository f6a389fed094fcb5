"""The playground's HTML, style sheet and JavaScript."""
