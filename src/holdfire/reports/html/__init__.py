"""The report as one HTML page that fetches nothing."""

from holdfire.reports.html.page import write_page

__all__ = ["write_page"]
