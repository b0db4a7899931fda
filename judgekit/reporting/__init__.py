"""Each command's result, and how it reads in a terminal, a page or Markdown."""
