"""Writes the workbooks beside it. Needs openpyxl, XlsxWriter and LibreOffice."""
import os
import subprocess
import tempfile
from datetime import date, datetime, time

import openpyxl
import xlsxwriter
from openpyxl.utils.datetime import CALENDAR_MAC_1904

os.chdir(os.path.dirname(os.path.abspath(__file__)))


def sales(name, epoch=None, iso=False):
    book = openpyxl.Workbook(iso_dates=iso)
    if epoch:
        book.epoch = epoch
    sheet = book.active
    sheet.append(['code', 'name', 'day', 'at', 'opens', 'count', 'price', 'paid', 'double'])
    sheet.append(['007', ' Crème & <co> 🍕\nx', date(2024, 2, 29), datetime(2024, 1, 15, 23, 59, 59), time(8, 30), 3, 0.1 + 0.2, True, '=F2*2'])
    sheet.append(['008', None, date(1999, 12, 31), datetime(2024, 1, 16), time(0, 0), -4, 5, False, '=F3*2'])
    sheet.merge_cells('B2:B3')
    book.create_sheet('Empty')
    book.save(name)


sales('openpyxl.xlsx')
sales('openpyxl-1904.xlsx', CALENDAR_MAC_1904)
sales('openpyxl-iso.xlsx', iso=True)
with tempfile.TemporaryDirectory() as folder:
    subprocess.run(['soffice', '--headless', '--convert-to', 'xlsx', '--outdir', folder, 'openpyxl.xlsx'], check=True)
    with open(f'{folder}/openpyxl.xlsx', 'rb') as saved, open('libreoffice.xlsx', 'wb') as out:
        out.write(saved.read())
with xlsxwriter.Workbook('xlsxwriter.xlsx') as book:
    sheet = book.add_worksheet()
    sheet.write_row(0, 0, ['count', 'double'])
    sheet.write_row(1, 0, [3, '=A2*2'])
    sheet.write(2, 0, 4)
    sheet.write_formula(2, 1, '=A3*2', None, 8)
