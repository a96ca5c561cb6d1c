import { createHash } from 'node:crypto';
import fc from 'fast-check';
import jsonata from 'jsonata';
import { evaluate, holds } from '../../../core/expressions/evaluate';
import { checkExpression } from '../../../core/expressions/syntax';
import { MAX_EXPRESSION_MS } from '../../../core/limits';
import { RecordError } from '../../../core/maps/reading';
import { parseJson, stringifyJson, toJson } from '../../../core/values/json';

async function run(source, json = 'null') {
  const result = await evaluate(source, parseJson(json));
  return result === undefined ? undefined : stringifyJson(result);
}

// The clock stands still unless a test starts it, so that a slow machine does not reach the time limit first.
let clock;
beforeEach(() => {
  clock = jest.spyOn(performance, 'now').mockReturnValue(0);
});
afterEach(() => clock.mockRestore());

describe('exact numbers', () => {
  const input = `{"id": 9007199254740993, "next": 9007199254740992, "amount": 955031734.1681486901, "price": 1.50,
    "rows": [{"n": 9007199254740993}, {"n": -0.10000000000000000001}, {"n": 9007199254740992}, {"n": -0.1}, {"n": 0}]}`;

  test.each([
    ['1.1 * 3', '3.3'],
    ['0.1 + 0.2 = 0.3', 'true'],
    ['id + 2', '9007199254740995'],
    ['id * id', '81129638414606699710187514626049'],
    ['id % 10', '3'],
    ['-amount', '-955031734.1681486901'],
    ['-12345678901234567890.5', '-12345678901234567890.5'],
    ['1 / 3', `0.${'3'.repeat(34)}`],
    ['1234567890123456789012345678901234567890 / 8', '154320986265432098626543209862654320986.25'],
    ['[id = next, id > next, id = 9007199254740993, id in [next], id - 1 = next]', '[false,true,true,false,true]'],
    ['price', '1.50'],
    ['price = 1.5', 'true'],
    ['"#" & id', '"#9007199254740993"'],
    ['{"a": [amount]}', '{"a":[955031734.1681486901]}'],
    ['$string({"a": id})', '"{\\"a\\":9007199254740993}"'],
    ['$number("123456789012345678901.5")', '123456789012345678901.5'],
    ['$type(id)', '"number"'],
    ['$sum([0.1, 0.2, id])', '9007199254740993.3'],
    ['$average([id, next])', '9007199254740992.5'],
    ['[$min(rows.n), $max(rows.n)]', '[-0.10000000000000000001,9007199254740993]'],
    ['[$floor(amount), $ceil(amount), $abs(-id)]', '[955031734,955031735,9007199254740993]'],
    [
      '[$round(amount, 9), $round(2.5), $round(1.015, 2), $round(id, -1)]',
      '[955031734.16814869,2,1.02,9007199254740990]',
    ],
    [
      '[$power(2, 70), $power(1.1, 2), $power(2, -2), $sqrt(id * id)]',
      '[1180591620717411303424,1.21,0.25,9007199254740993]',
    ],
    ['$sort(rows.n)', '[-0.10000000000000000001,-0.1,0,9007199254740992,9007199254740993]'],
    ['rows^(>n).n', '[9007199254740993,9007199254740992,0,-0.1,-0.10000000000000000001]'],
    ['$distinct([id, next, id + 0])', '[9007199254740993,9007199254740992]'],
    ['[next..id]', '[9007199254740992,9007199254740993]'],
    ['rows[0] ~> |$|{"m": n + 1}|', '{"n":9007199254740993,"m":9007199254740994}'],
    ['$formatNumber(id + 0.125, "#,##0.00")', '"9,007,199,254,740,993.12"'],
    ['$formatNumber(-amount, "0.###########;(0.###########)")', '"(955031734.1681486901)"'],
    ['$formatNumber(0.07, "0.####################%")', '"7%"'],
    ['$formatInteger(id, "0")', '"9007199254740993"'],
    ['$formatBase(id, 16)', '"20000000000001"'],
    ['$parseInteger("9,007,199,254,740,993", "#,##0")', '9007199254740993'],
    ['$eval(\'{"a": 9007199254740993}\').a', '9007199254740993'],
    ['$substring("abcdefgh", 0, 10 / 3)', '"abc"'],
    ['["a", "b", "c"][4 / 3]', '"b"'],
    ['<<{id} {1.00000000000000000001 + 1}!>>', '"9007199254740993 2.00000000000000000001!"'],
  ])('%s is %s', async (source, result) => {
    expect(await run(source, input)).toBe(result);
  });

  test('integer arithmetic agrees with BigInt', async () => {
    const integer = fc.bigInt(-(10n ** 40n), 10n ** 40n);
    await fc.assert(
      fc.asyncProperty(integer, integer, async (a, b) => {
        const result = await run('[a + b, a - b, a * b, a < b, b = 0 ? a : a * b / b]', `{"a":${a},"b":${b}}`);
        expect(result).toBe(`[${[a + b, a - b, a * b, a < b, a]}]`);
      }),
      { seed: 15, numRuns: 100 },
    );
  });

  test('$formatNumber lays numbers out as JSONata does', async () => {
    const picture = fc.constantFrom(
      '#,##0.00',
      '0',
      '#.##',
      '000.0#',
      '$#,##0.00;($#,##0.00)',
      '#,##,##0',
      '0.00e0',
      '0.0 net',
    );
    await fc.assert(
      fc.asyncProperty(fc.integer(), fc.integer({ min: 0, max: 9 }), picture, async (digits, shift, picture) => {
        const source = `$formatNumber(${digits}e-${shift}, "${picture}")`;
        const own = await jsonata(source)
          .evaluate(null)
          .catch(() => 'refused');
        expect(await evaluate(source, null).catch(() => 'refused')).toBe(own);
      }),
      { seed: 16, numRuns: 300 },
    );
  });
});

describe('everything else is as in JSONata', () => {
  const input = `{"name": "Ada Lovelace", "none": null, "one": [{"id": 1}], "empty": [], "meta": {"next": "abc"},
    "lines": [{"sku": "b", "qty": 2, "tags": ["x"]}, {"sku": "a", "qty": 10, "tags": ["y", "z"]}, {"sku": "c", "qty": 2}]}`;

  test.each([
    ...[
      '$',
      'one',
      'empty',
      'none',
      'missing',
      'meta.next',
      '$.meta.next',
      'name.first',
      'one.id',
      'one.id[]',
      'constructor',
    ],
    ...['lines.tags', 'lines[0].sku', 'lines[-1].sku', 'lines[[0..1]].sku', 'lines[qty > 2].sku', 'lines[tags].sku'],
    ...['lines[$count($$.lines) - 1].sku', 'lines^(qty, >sku).sku', 'lines{sku: qty * 2}', 'lines#$i.($i & sku)'],
    ...['lines.tags.(%.sku & $)', 'lines@$l.one[id < $l.qty].$l.sku', '**.qty', 'meta.*', '[1..3].($ * $)', '[3..1]'],
    ...[
      'missing + 1',
      '-missing',
      'missing < 1',
      'missing & none & true',
      '"a" < "b"',
      '(1 + 2)[0]',
      'missing ?? 1 + 1',
    ],
    ...[
      '$substring(name, 4, 3)',
      'name.$uppercase()',
      '$split(name, " ")',
      '$join(lines.sku, "-")',
      '$pad("7", -3, "0")',
    ],
    ...[
      '$replace(name, /(\\w+) (\\w+)/, "$2, $1")',
      '$match(name, /(a|e)+/i)',
      '$split(name, /(?:a)+/)',
      'name ~> /Love/ ~> $exists',
    ],
    ...[
      '$map(lines.qty, $string)',
      '$map(["1", "2"], $number)',
      '$substring(?, 0, 3)(name)',
      'name ~> $trim ~> $lowercase',
    ],
    ...[
      '$sort(lines.sku)',
      '$sort(lines, function($a, $b) { $a.qty < $b.qty }).sku',
      '$distinct(lines.qty)',
      '$sum(empty)',
    ],
    ...['$reduce(lines.qty, function($a, $b) { $a + $b })', '$string(meta, true)', '$max(missing)', '$number(true)'],
    ...[
      '($f := function($n)<n:n> { $n <= 1 ? 1 : $n * $f($n - 1) }; $f(10))',
      '$fromMillis($toMillis("2024-03-04") + 1000)',
    ],
    ...[
      '$formatInteger(12, "w")',
      '$formatBase(255, 2)',
      '$ ~> |lines|{"qty": qty + 1}, ["tags"]|',
      '$merge([meta, one[0]])',
    ],
  ])('%s', async (source) => {
    expect(await run(source, input)).toBe(JSON.stringify(await jsonata(source).evaluate(JSON.parse(input))));
  });

  test.each(['$', 'id', '$[0]', '$count($)', '$string()'])('%s on a list', async (source) => {
    expect(await run(source, '[{"id":1}]')).toBe(JSON.stringify(await jsonata(source).evaluate([{ id: 1 }])));
  });
});

test('objects that pass through are the ones that went in', async () => {
  const answer = parseJson('{"data":[{"price":1.50,"__proto__":1,"huge":1e999999999},{"price":2}]}');
  expect(await evaluate('data', answer)).toBe(answer.data);
  expect(await evaluate('data[price < 2]', answer)).toBe(answer.data[0]);
});

test('bindings are variables', async () => {
  expect(await evaluate('$id & "/" & $', 'a', { id: parseJson('9007199254740993') })).toBe('9007199254740993/a');
});

test.each([
  ['0.0', false],
  ['1e-400', true],
  ['"false"', true],
  ['""', false],
  ['[0, [null]]', false],
  ['[0, 1]', true],
  ['{}', false],
])('whether %s holds is %p', async (json, expected) => {
  expect(await holds('$', parseJson(json))).toBe(expected);
  expect(await holds('$ ? true : false', parseJson(json))).toBe(expected);
});

test('a mistake in the syntax is found without running', () => {
  expect(checkExpression('a & "b"')).toBeUndefined();
  expect(checkExpression('a & (b')?.message).toBe(
    'the expression is not valid JSONata at character 6: Expected ")" before end of expression',
  );
  expect(checkExpression(' ')?.message).toBe('the expression is empty');
});

test.each([
  ['"5" * 2', '"*" needs a number, not "5"; $number() makes one of text'],
  ['null < 1', '"<" compares two numbers or two texts, not null and 1'],
  ['1 / 0', 'it divides by zero'],
  ['$error("no VAT code")', 'no VAT code'],
  ['$sum', 'it gives a function, not a value'],
  ['{9007199254740993: 1}', 'Key in object structure must evaluate to a string; got: 9007199254740993'],
])('%s fails with its cause', async (source, cause) => {
  await expect(run(source)).rejects.toThrow(new RecordError(`the expression \`${source}\` failed: ${cause}`));
});

describe('limits', () => {
  async function expectStopped(source, cause) {
    const [stopped, next] = await Promise.allSettled([run(source), run('1 + 1')]);
    expect(stopped.reason).toBeInstanceOf(RecordError);
    expect(stopped.reason.message).toContain(cause);
    expect(next.value).toBe('2');
  }

  test('an endless loop is stopped, and the next one runs', async () => {
    clock.mockRestore();
    await expectStopped('($f := function() { $f() }; $f())', 'time limit');
  });

  test.each([
    ['($f := function($n) { 1 + $f($n) }; $f(1))', 'depth limit'],
    ['($f := function() { [$f(), $f()] }; $f())', 'depth limit'],
    ['[1..9000000]', '1000000 items'],
    ['($l := [1..600000]; [$l, $l])', '1000000 items'],
    ['$pad("", 1e9)', 'size limit'],
    ['($f := function($s) { $f($s & $s) }; $f("x"))', 'size limit'],
    ['($s := $pad("", 1e6); [1..100].$s)', 'size limit'],
    ['$reduce([1..200], function($a, $b) { {"a": $a} })', 'nests deeper'],
    ['($f := function($n) { $f($n * $n) }; $f(7))', '10000 digits'],
    ['$power(9, 999999999)', '10000 digits'],
    ['$number("1e999999999") + 1', '10000 digits'],
    ['$contains($pad("", 60, "a") & "!", /^(a+)+$/)', 'regular expression /^(a+)+$/ ran past the time limit'],
  ])('%s is stopped, and the next one runs', expectStopped);

  test('a thousand at once all finish', async () => {
    const results = await Promise.all(Array.from({ length: 1000 }, (_, n) => run('$sum([1..20].($ * $$))', String(n))));
    expect(results).toEqual(results.map((_, n) => String(210 * n)));
  });

  test('waiting for a core on a busy machine is not charged', async () => {
    let now = 0;
    clock.mockImplementation(() => (now += 40));
    expect(await run('$sum([1..50].($ * 2))')).toBe('2550');
    expect(now).toBeGreaterThan(2 * MAX_EXPRESSION_MS);
  });

  test('other work in the process is not charged', async () => {
    clock.mockRestore();
    const pending = run('$sum([1..200].($ * 2))');
    for (let turn = 0; turn < 100; turn++) await null;
    const before = process.cpuUsage();
    while (process.cpuUsage(before).user < MAX_EXPRESSION_MS * 1050) createHash('sha256').update(Buffer.alloc(1e6));
    expect(await pending).toBe('40200');
  });

  test('a large input may be grouped, and a long text searched', async () => {
    const rows = toJson(Array.from({ length: 12_000 }, (_, n) => ({ id: `k${n}` })));
    expect(await evaluate('$count($keys(${id: true}))', rows)).toEqual(toJson(12_000));
    expect(await evaluate('$replace($, /\\s+/, "")', 'a  '.repeat(12_000))).toBe('a'.repeat(12_000));
  });
});
