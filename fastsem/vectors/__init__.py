"""What KeyedVectors calls: functions of a table of keys, and a store of rows to search."""
