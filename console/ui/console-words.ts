/** The hub words its advice for the commands. This names the console's buttons and fields in their place. */

const capitalized = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
const labelsOf = (options: string): string =>
  options.replaceAll(/--([a-z-]+)(?: [A-Z]+)?/g, (_, name: string) => capitalized(name.replaceAll('-', ' ')));

/** Only whole phrases are replaced, since a message also quotes records. */
const PHRASES: [RegExp, (...parts: string[]) => string][] = [
  [/Resolve it with --keep SYSTEM$/gm, () => 'Choose which value to keep.'],
  [
    /([Rr])esolve it with ((?:--[a-z]+(?: [A-Z]+)?(?:, (?=--)| or (?=--))?)+)/g,
    (_, first, options) => `${first === 'R' ? 'Choose' : 'choose'} ${labelsOf(options)}`,
  ],
  [/: spokewise sync \S+$/gm, () => '.'],
  [/(, run)?: spokewise resolve \S+ \S+ --approve$/gm, (_, run) => `${run ? ',' : ':'} choose Approve.`],
  [/give the links up with: spokewise deploy FILE(?: --env \S+)? --drop-links$/gm, () => 'choose Drop the links.'],
  [/run: spokewise relations import \S+ \S+ FILE$/gm, () => 'upload their links on Relations.'],
  [/with "spokewise relations remove"/g, () => 'on Relations'],
  [/or deploy with --drop-links to give those links up/g, () => 'or drop those links'],
  [/To keep the environment, give .* add --drop-env\.$/gm, () => 'Discard the draft, and edit the live version.'],
  [/, which was entity [0-9a-f]{24}$/g, () => ''],
  [/Name one of these with --transaction-type:/g, () => 'Choose one of these:'],
  [/a receipt takes --create, to write it again, or --dismiss|--keep(?= must name)/g, labelsOf],
  [/Choose one with --(?:key-space|transaction-type)\.$/gm, () => 'Open the one that you mean, and start from there.'],
  [/Use --replace to correct it/g, () => 'Tick "Replace stored links" to correct it'],
  [/add --delete-created to delete it/g, () => 'tick "Also delete" to delete it'],
  [/so --create would double it\. Use replay/g, () => 'so Create would double it. Choose Replay'],
  [/set encoding to the file's own/g, () => "choose the file's own Encoding"],
  [/name another (?:model )?with --(?:model|system)|name another --system, .*-type|^--model names/g, labelsOf],
  [/(?:out|a part|some|one) with --only|--only(?= names)|^--system(?=:)|^--type subscribe/g, labelsOf],
  [/put USER:PASSWORD@ in the address/g, () => 'give its Auth'],
  [/Send some as tests\.$/g, () => "Put a *.test.yaml into the hub's folder."],
  [/with --drop-links$/g, () => 'with links dropped'],
  [/^with --repair$/g, () => 'with a repair'],
];

export const inConsoleWords = (message: string): string =>
  PHRASES.reduce((text, [phrase, reword]) => text.replaceAll(phrase, reword), message);
