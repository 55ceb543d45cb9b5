"""The parts of revision 0002, one for each group of tables. Like any released revision, never edited."""
