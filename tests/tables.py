"""One table in every format, and small files that expand enormously."""

import base64
import gzip
import io
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter


def parquet(table, **options):
    pq.write_table(table, file := io.BytesIO(), **options)
    return file.getvalue()


def arrow(table, new=pa.ipc.new_file, compression=None):
    with new(
        file := io.BytesIO(), table.schema, options=pa.ipc.IpcWriteOptions(compression=compression)
    ) as out:
        out.write_table(table)
    return file.getvalue()


def workbook(rows, top=0, left=0, **others):
    """The sheet `Data`, and any others after it."""
    options = {"in_memory": True, "default_date_format": "yyyy-mm-dd", "strings_to_formulas": False}
    with xlsxwriter.Workbook(file := io.BytesIO(), options) as book:
        for name, each in {"Data": rows, **others}.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(each):
                sheet.write_row(top + number, left, row)
    return file.getvalue()


def with_parts(content, **parts):
    """A workbook with other XML for `sheet1` or `sharedStrings`, each given in pieces."""
    old = zipfile.ZipFile(io.BytesIO(content))
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new:
        for name in old.namelist():
            with new.open(name, "w") as part:
                for piece in parts.get(name.rpartition("/")[2].removesuffix(".xml"), [old.read(name)]):
                    part.write(piece)
    return file.getvalue()


def sheet(*pieces):
    return [b"<worksheet><sheetData>", *pieces, b"</sheetData></worksheet>"]


def repeated(text, n):
    return pa.DictionaryArray.from_arrays(pa.repeat(pa.scalar(0, pa.int8()), n), [text])


def _with_schema(table, kind):
    """A Parquet file that asks for its one column to be read as another Arrow type."""
    with pq.ParquetWriter(file := io.BytesIO(), table.schema, store_schema=False) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({"ARROW:schema": base64.b64encode(pa.schema({"x": kind}).serialize())})
    return file.getvalue()


def _understated(content):
    """A Parquet file whose footer says that its one column unpacks to a single byte."""
    size = pq.read_metadata(io.BytesIO(content)).row_group(0).column(0).total_uncompressed_size
    digits = [(2 * size >> shift) & 127 for shift in range(0, (2 * size).bit_length(), 7)]
    true = bytes([*(digit | 128 for digit in digits[:-1]), digits[-1]])
    start = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
    forged = content[:start] + content[start:].replace(true, b"\x82" + b"\x80" * (len(true) - 2) + b"\0")
    assert pq.read_metadata(io.BytesIO(forged)).row_group(0).column(0).total_uncompressed_size == 1
    return forged


def bombs(size):
    """For each name, a function that makes a small file that expands to `size` bytes or cells.

    Those that must be built in full stop at a few hundred megabytes.
    """
    side, book = int(size**0.5) + 1, workbook([["ms"], [1]])
    word, mebibytes, most = "a" * side, size // 2**20 + 1, min(size, 2**31 - 1)

    def nulls(n_rows, n_columns):
        return pa.table({f"x{n}": pa.nulls(n_rows) for n in range(n_columns)})

    def one_value():
        return pa.table({"x": pa.array([b"a" * min(size, 2**28)], pa.large_binary())})

    def deltas():
        table = pa.table({"x": pa.chunked_array([pa.repeat(word, 64)] * (side // 64 + 1))})
        return parquet(table, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY", compression="zstd")

    def long_list():
        return pa.table({"x": pa.LargeListArray.from_arrays([0, most], pa.nulls(most))})

    def views():
        one = pa.array([word], pa.string_view()).buffers()
        buffers = [None, pa.py_buffer(one[1].to_pybytes()[:16] * side), one[2]]
        return pa.table({"x": pa.Array.from_buffers(pa.string_view(), side, buffers)})

    in_lists = pa.ListArray.from_arrays(range(side + 1), repeated(word, side))
    shared = [b"<sst><si><t>", word.encode(), b"</t></si></sst>"]
    return {
        "lines.csv.gz": lambda: gzip.compress(b"1\n" * 2**19) * mebibytes,
        "nested.parquet.gz": lambda: gzip.compress(bytes(2**20)) * mebibytes,
        "keys.jsonl": lambda: b"".join(
            b'{"k%d":1}\n' % (n % 4000) for n in range(max(side, size // 4000 + 1))
        ),
        "dictionary.parquet": lambda: parquet(pa.table({"x": repeated(word, side)}), store_schema=False),
        "lists.parquet": lambda: parquet(pa.table({"x": in_lists}), store_schema=False),
        "wrapped.parquet": lambda: _with_schema(pa.table({"x": repeated(word, side)}), pa.json_()),
        "runs.parquet": lambda: parquet(nulls(min(size // 100, 10**6), 101)),
        "deltas.parquet": deltas,
        "understated.parquet": lambda: _understated(
            parquet(one_value(), compression="zstd", use_dictionary=False, write_statistics=False)
        ),
        "packed.arrow": lambda: arrow(one_value(), compression="zstd"),
        "packed.arrows": lambda: arrow(one_value(), pa.ipc.new_stream, "lz4"),
        "dictionary.arrow": lambda: arrow(pa.table({"x": repeated(word, side)})),
        "runs.arrow": lambda: arrow(pa.table({"x": pa.RunEndEncodedArray.from_arrays([side], [word])})),
        "views.arrow": lambda: arrow(views()),
        "nulls.arrow": lambda: arrow(nulls(most, 1)),
        "list.arrow": lambda: arrow(long_list()),
        "far.xlsx": lambda: with_parts(
            book, sheet1=sheet(b'<row><c><v>1</v></c><c r="EXA1048576"><v>1</v></c></row>')
        ),
        "unnumbered.xlsx": lambda: with_parts(
            book,
            sheet1=sheet(
                b"<row><c><v>1</v></c></row><row r='999999'>", b"<c/>" * 4000, b"<c><v>1</v></c></row>"
            ),
        ),
        "shared.xlsx": lambda: with_parts(
            book, sharedStrings=shared, sheet1=sheet(b'<row><c t="s"><v>0</v></c></row>' * side)
        ),
        "escaped.xlsx": lambda: with_parts(
            book, sharedStrings=shared, sheet1=sheet(b'<row><c t="s"><v>&#48;</v></c></row>' * side)
        ),
        "declared.xlsx": lambda: with_parts(book, sharedStrings=[b'<sst uniqueCount="%d"></sst>' % size]),
        "spaces.xlsx": lambda: with_parts(
            book, sheet1=sheet(*[b"<row/>".ljust(2**20)] * min(5 * mebibytes, 300))
        ),
    }
