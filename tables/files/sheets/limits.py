"""How much a file may hold. Each limit is far above real use, and is there to bound time and memory."""

MEGABYTE = 2**20

LARGEST_FILE = 1024 * MEGABYTE
LARGEST_EXPANDED_WORKBOOK = 1024 * MEGABYTE
# All of a workbook but its sheets is held in memory.
LARGEST_WORKBOOK_TEXT = 64 * MEGABYTE
MOST_WORKBOOK_TEXTS = 2 * 2**20
LARGEST_WORKBOOK_PART = 8 * MEGABYTE
MOST_TAGS_IN_A_PART = 100_000
# Room for the longest row, or for one that is formatted to the sheet's last column.
LARGEST_ROW_XML = MEGABYTE
MOST_SHEET_ROWS = 2**20
LONGEST_ROW = 65_536
MOST_COLUMNS = 256
ROWS_SEARCHED_FOR_HEADER = 100
