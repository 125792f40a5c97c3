"""Excel workbooks. calamine reads the values; `xlsx` and `xls` find out what it does not tell."""
