"""An experiment's results as Markdown, LaTeX, CSV and a page to listen to. docs/reports.md describes them."""
