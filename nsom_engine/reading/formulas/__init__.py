"""What a workbook's formulas depend on."""
