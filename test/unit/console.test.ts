import { completionsAt } from '../../console/build/completions';
import { suggestPairs } from '../../console/build/suggest-pairs';
import { inConsoleWords } from '../../console/ui/console-words';
import schema from '../../hub.schema.json';

const FILE = `hub: shop
systems:
  crm: { connector: rest, baseUrl: x }
  erp: { connector: sql, url: x }
models:
  Contact: { properties: { name: string, email: string } }
endpoints:
  people:
    model: Contact
`;

/** `|` is the cursor. */
const offered = (text: string) =>
  completionsAt(schema, text.replace('|', ''), text.indexOf('|')).options.map(({ label }) => label);

test.each([
  ['    sch|\n', 'schedule', 'model'],
  ['    |\n    key: id\n', 'schedule', 'key'],
  ['    type: |\n', 'both', 'schedule'],
  ['    system: c|\n', 'crm', 'Contact'],
  ['    system: erp\n    resource: { | }\n', 'table', 'paging'],
  ['    system: crm\n    resource:\n      pa|\n', 'paging', 'table'],
  ['    map: { Mail: e| }\n', 'email', 'crm'],
  ['    operations: [create, |]\n', 'delete', 'both'],
])('the editor completes %j with %s, and not with %s', (more, wanted, unwanted) => {
  expect(offered(FILE + more)).toContain(wanted);
  expect(offered(FILE + more)).not.toContain(unwanted);
});

test('each property is suggested the field that fits it best', () => {
  const fields = ['id', 'CompanyName', 'Name', 'address.ZIP', 'E-Mail', 'colour'];
  expect(suggestPairs(fields, ['name', 'postcode', 'email', 'phone'])).toEqual([
    { field: 'Name', property: 'name' },
    { field: 'E-Mail', property: 'email' },
    { field: 'address.ZIP', property: 'postcode' },
  ]);
});

test.each([
  ['it may be a or b. Resolve it with --link KEY or --create', 'it may be a or b. Choose Link or Create'],
  ['Resolve it with --approve, or bring the records back', 'Choose Approve, or bring the records back'],
  ['or resolve it with --delete, --unmerge or --dismiss', 'or choose Delete, Unmerge or Dismiss'],
  ['To create all 5 anyway, run: spokewise resolve shop h12 --approve', 'To create all 5 anyway, choose Approve.'],
  ['give the links up with: spokewise deploy FILE --env live --drop-links', 'choose Drop the links.'],
  ['Use --replace to correct it', 'Tick "Replace stored links" to correct it'],
  ['Choose one with --key-space.', 'Open the one that you mean, and start from there.'],
  ['Choose one with --transaction-type.', 'Open the one that you mean, and start from there.'],
  ['Name one of these with --transaction-type: b2b.', 'Choose one of these: b2b.'],
  ['name another --system, --model or --transaction-type', 'name another System, Model or Transaction type'],
  [
    'a receipt takes --create, to write it again, or --dismiss',
    'a receipt takes Create, to write it again, or Dismiss',
  ],
  ['--keep must name a system', 'Keep must name a system'],
  ['the value "--create" is no number', 'the value "--create" is no number'],
])('advice names buttons: %s', (message, reworded) => expect(inConsoleWords(message)).toBe(reworded));
