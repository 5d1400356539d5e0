"""From results to what people read: records become boards, boards a document, and a document any format."""

from robench.reports.formats import export_figures, render, render_document

__all__ = ["export_figures", "render", "render_document"]
