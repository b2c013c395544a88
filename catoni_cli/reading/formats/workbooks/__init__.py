"""Read one sheet of an .xlsx, .xls or .ods workbook, by the rules of a text table.

loading.py     opens the workbook with python-calamine, and chooses the sheet
sheet_xml.py   finds what calamine does not report, such as formulas with no stored value
table.py       writes the cells as tab-separated text, and opens that as a table
"""
