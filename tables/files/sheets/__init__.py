"""The one reader of CSV and XLSX files. A kind of import gives it a `Vocabulary`, and gets rows of cells by field:

    with open_sheet(file, vocabulary, options, notes) as sheet:
        for row in sheet.rows():
            ...

`values`, `dates` and `times` then turn a cell into a label, an amount, a day or a moment.
"""
