"""Sizes past which input is refused. docs/inputs.md states them for users."""

# Bytes read as one unit of work: larger spreads the fixed cost of a batch, smaller saves memory.
CHUNK_BYTES = 3 << 19
# One record, decompressed. A worker holds a few copies of the record that it is on.
MAX_RECORD_BYTES = 256 << 20
# Lists and objects within each other. Real rows stay under twenty; parsers recurse on each level.
MAX_NESTING = 100
# One file of an archive. It is unpacked to the temporary folder while it is read.
MAX_MEMBER_BYTES = 16 << 30
# Archives within each other, the outermost included.
MAX_ARCHIVE_DEPTH = 3

TOO_LARGE = f"the record is larger than the limit of {MAX_RECORD_BYTES >> 20} MB"
MEMBER_TOO_LARGE = f"it is larger than the limit of {MAX_MEMBER_BYTES >> 30} GB: unpack the archive"
ARCHIVES_TOO_DEEP = f"archives are nested deeper than the limit of {MAX_ARCHIVE_DEPTH}"
TOO_DEEP = f"lists and objects are nested deeper than the limit of {MAX_NESTING}"
