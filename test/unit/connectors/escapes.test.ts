import fc from 'fast-check';
import { textPattern } from '../../../connectors/databases/matching';
import { warehouseDiagram } from '../../../connectors/warehouse/diagram';

const seeded = { seed: 23, numRuns: 300 };
const text = fc.string({ unit: fc.constantFrom(...'aé1 .*+?^$|\\()[]{}-"<>%#;\n'), minLength: 1, maxLength: 6 });

test("a look-up's pattern matches its own text, with any space around it, and no other", () => {
  fc.assert(
    fc.property(text, text, (wanted, other) => {
      const pattern = new RegExp(textPattern(wanted));
      expect(pattern.test(`\t${wanted}\u00a0`)).toBe(true);
      expect(pattern.test(other)).toBe(other.trim() === wanted.trim());
    }),
    seeded,
  );
});

test("a look-up's pattern matches its text in any letter case, composed or not, at any length", () => {
  const letters = fc.string({ unit: fc.constantFrom(...'asSßéÅİıσςµ한😀 '), maxLength: 300, size: 'max' });
  fc.assert(
    fc.property(letters, (wanted) => {
      const spellings = [wanted, wanted.toUpperCase(), wanted.toLowerCase(), wanted.normalize('NFD')];
      const pattern = new RegExp(textPattern(wanted));
      expect(spellings.filter((spelling) => !pattern.test(spelling))).toEqual([]);
    }),
    seeded,
  );
});

test('no name breaks out of its place in a diagram', () => {
  const quoted = String.raw`"([\p{L}\d_ .-]|#\d+;)*"`;
  const line = new RegExp(`^(erDiagram|  (\\w+|${quoted}) \\{|    \\w+ \\w+( PK| ${quoted})?|  \\})$`, 'u');
  fc.assert(
    fc.property(text, text, (model, field) => {
      const diagram = warehouseDiagram([{ name: model, fields: [{ name: field, type: 'string', needed: false }] }]);
      const lines = diagram.trimEnd().split('\n');
      expect([lines.length, lines.filter((one) => !line.test(one))]).toEqual([8, []]);
    }),
    seeded,
  );
});
