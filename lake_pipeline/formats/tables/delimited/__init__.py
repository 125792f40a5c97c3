"""CSV and its kin: `dialect` knows how cells are told apart, `detect` finds that out, and `grid` reads the file."""
