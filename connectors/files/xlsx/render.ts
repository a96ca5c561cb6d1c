import { PassThrough } from 'node:stream';
import { setImmediate as pause } from 'node:timers/promises';
import { type CellValue, stream as excel } from 'exceljs';
import { getField } from '../../../core/values/fields';
import { textOf } from '../../../core/values/json';
import { plainNumber } from '../../../core/values/numbers';
import { ExactNumber, type Json, type JsonObject } from '../../../core/values/types';
import { FileFault } from '../failures';
import type { FilesResource } from '../options';
import { escapeCellText } from './cell-text';
import { SHOWN_DIGITS } from './numbers';

const MAX_ROWS = 1_048_576;

export async function* renderWorkbook(
  records: AsyncIterable<JsonObject>,
  columns: string[],
  { sheet: sheetName = 'Sheet1', nulls }: FilesResource,
): AsyncGenerator<Buffer> {
  const bytes = new PassThrough();
  async function fill(): Promise<void> {
    const workbook = new excel.xlsx.WorkbookWriter({ stream: bytes, useSharedStrings: false, useStyles: false });
    workbook.creator = workbook.lastModifiedBy = 'Spokewise';
    const sheet = workbook.addWorksheet(sheetName);
    sheet.addRow(columns.map(cellOf)).commit();
    let rows = 1;
    for await (const record of records) {
      if (++rows > MAX_ROWS) throw new FileFault(`a sheet holds at most ${MAX_ROWS} rows; write CSV instead`);
      sheet.addRow(columns.map((name) => cellOf(getField(record, name) ?? nulls?.[0] ?? null))).commit();
      // exceljs has no back-pressure, so packing needs a turn now and then.
      if (rows % 10 === 0) await pause();
    }
    await workbook.commit();
  }
  fill().catch((error: unknown) => bytes.destroy(error as Error));
  yield* bytes;
}

/** A text cell is never run as a formula. A number with more digits than a spreadsheet keeps becomes one too. */
function cellOf(value: Json): CellValue {
  if (value === null || typeof value === 'boolean') return value;
  if (value instanceof ExactNumber) {
    const number = Number(value.text);
    const shown = plainNumber(number.toPrecision(SHOWN_DIGITS));
    if (shown !== undefined && shown === plainNumber(value.text)) return number;
  }
  // Shared strings would all stay in memory. Only rich text is written inline, with its outer spaces kept.
  return { richText: [{ text: escapeCellText(textOf(value)) }] };
}
