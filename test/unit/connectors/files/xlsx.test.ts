import { readFileSync } from 'node:fs';
import { type CellValue, Workbook } from 'exceljs';
import { ExactNumber } from '../../../../core/values/types';
import { stops, useFolder } from './folder';

const folder = useFolder();
const save = async (workbook: Workbook) => folder.save('in.xlsx', Buffer.from(await workbook.xlsx.writeBuffer()));

async function readCell(value: CellValue, numFmt?: string, date1904 = false) {
  const workbook = new Workbook();
  workbook.properties.date1904 = date1904;
  const sheet = workbook.addWorksheet('Data');
  sheet.addRows([['Stock list'], [], [' ID', 'NAME'], ['k', value]]);
  if (numFmt) sheet.getCell('B4').numFmt = numFmt;
  await save(workbook);
  return folder.read({ path: 'in.xlsx' });
}

test.each<[CellValue, string | undefined, unknown]>([
  [' 007 ', undefined, ' 007 '],
  [0.1 + 0.2, undefined, new ExactNumber('0.3')],
  [1.5e-7, '0.00E+00', new ExactNumber('0.00000015')],
  [1234.567, '#,##0.00 "USD";[Red]-0', new ExactNumber('1234.567')],
  [5021, '00000', '05021'],
  [true, undefined, true],
  [45351, 'dd.mm.yyyy', '2024-02-29'],
  [new Date('2024-02-29T00:00:00Z'), undefined, '2024-02-29'],
  [new Date('2024-03-31T02:30:07Z'), 'yyyy-mm-dd hh:mm', '2024-03-31T02:30:07'],
  [1.5, '[h]:mm', '36:00:00'],
  [{ formula: '1+1', result: 2 }, undefined, new ExactNumber('2')],
  [{ formula: '"a"&"b"', result: 'ab' }, undefined, 'ab'],
  [{ richText: [{ text: 'Big ' }, { text: 'cheese', font: { bold: true } }] }, undefined, 'Big cheese'],
  [null, undefined, null],
])('the cell %j in the format %s', async (value, numFmt, name) => {
  expect((await readCell(value, numFmt)).sources).toMatchObject([
    { record: { id: 'k', name }, place: 'in.xlsx, line 4' },
  ]);
});

test('dates may count from 1904', async () => {
  expect((await readCell(43889, 'yyyy-mm-dd', true)).records).toEqual([{ id: 'k', name: '2024-02-29' }]);
});

test.each<[CellValue, RegExp]>([
  [{ error: '#N/A' }, /name holds #N\/A/],
  [{ formula: '1+1' }, /never calculated/],
])('%j is rejected, and never taken as empty', async (value, message) => {
  const { records, rejected } = await readCell(value);
  expect(records).toEqual([]);
  expect(rejected).toEqual([{ place: 'in.xlsx, line 4', key: 'k', message: expect.stringMatching(message) }]);
});

test('the sheet is the one named, or else the first visible one', async () => {
  const workbook = new Workbook();
  for (const name of ['Hidden', 'One', 'Two']) {
    workbook.addWorksheet(name, { state: name === 'Hidden' ? 'hidden' : 'visible' }).addRows([
      ['id', 'name'],
      ['1', name],
    ]);
  }
  await save(workbook);
  expect((await folder.read({ path: 'in.xlsx' })).records).toMatchObject([{ name: 'One' }]);
  expect((await folder.read({ path: 'in.xlsx', sheet: 'two' })).records).toMatchObject([{ name: 'Two' }]);
  await expect(folder.read({ path: 'in.xlsx', sheet: 'Six' })).rejects.toMatchObject(stops(/"Six".*"One", "Two"/));
});

test('a workbook that is cut short, damaged or packed too tightly stops the read', async () => {
  await readCell('a');
  const whole = readFileSync(folder.path('in.xlsx'));
  folder.save('in.xlsx', whole.subarray(0, -50));
  await expect(folder.read({ path: 'in.xlsx' })).rejects.toMatchObject(stops(/in\.xlsx.*cut short/));
  whole[whole.indexOf('xl/worksheets/sheet1.xml') + 60] ^= 0xff;
  folder.save('in.xlsx', whole);
  await expect(folder.read({ path: 'in.xlsx' })).rejects.toMatchObject(stops(/damaged/));
  await expect(readCell('a'.repeat(5_000_000))).rejects.toMatchObject(stops(/times its packed size/));
});

test('written text stays text, and numbers keep every digit', async () => {
  const names = ['=1+1', '007', ' a\r\nb\0 _x0041_ 😀', new ExactNumber('12.5'), true, null];
  const records = names.map((name, id) => ({ id: String(id), name }));
  await folder.write({ path: 'out.xlsx', sheet: 'Rows' }, [
    ...records,
    { id: 'big', name: new ExactNumber('9007199254740993') },
  ]);
  const read = await folder.read({ path: 'out.xlsx', settle: '0s' });
  expect(read.records).toEqual([...records, { id: 'big', name: '9007199254740993' }]);
  const sheet = (await new Workbook().xlsx.readFile(folder.path('out.xlsx'))).getWorksheet('Rows')!;
  expect([sheet.getCell('B2').value, sheet.getCell('B5').value]).toEqual([{ richText: [{ text: '=1+1' }] }, 12.5]);
  expect(readFileSync(folder.path('out.xlsx')).includes('sharedStrings')).toBe(false);
});

test('text too long for a cell is not cut', async () => {
  const writing = folder.write({ path: 'out.xlsx' }, [{ id: '1', name: 'a'.repeat(40_000) }]);
  await expect(writing).rejects.toMatchObject(stops(/out\.xlsx: name: .*32767/));
});
