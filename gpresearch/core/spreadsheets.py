"""Text that is bound for a CSV file, which a spreadsheet may open."""


def marked_as_text(label: str) -> str:
    """A label that a spreadsheet would take for a formula is marked as text."""
    return f"'{label}" if label.startswith(tuple("-=+@\t\r")) else label
