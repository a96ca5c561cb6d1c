import type { EntitySet } from '../../core/entity/entity-set';
import { linkByKey } from '../../core/entity/links';
import { SignCounts, stillRecent, varietyOf, withRecentSigns, type RecentCount } from '../../core/holds/counts';
import { DigestFilter } from '../../core/holds/digest-filter';
import { mapDigestsOf, remappedProperties } from '../../core/holds/remapped';
import {
  contentOfRecord,
  signOfDeletion,
  signOfNewKey,
  signsOfChange,
  withLastingSigns,
  type Sign,
} from '../../core/holds/signs';
import { channelOf, type Channel } from '../../core/hub/channel';
import type { Publisher } from '../../core/hub/types';
import type { Reading } from '../../core/maps/reading';
import type { ResolvedRecord } from '../../core/rules/resolved-record';
import type { EndpointChange, EndpointState, Suspicion } from '../../store/types';
import { toStored, type Arrival, type RecordKind } from '../publishing/arrival';
import type { Parking } from '../publishing/parking';
import type { Runtime } from '../runtime';
import { knownContents } from './contents';
import { Limits } from './limits';

/** In a batch that would show a common value this often, a value that shows only once is not a common one. */
const SURE_SAMPLE = 20;
const LARGE_PUBLISHER = 1000;
/** A publisher that is never read in full has brought its records under a new map after this long. */
const REMAPPING_MS = 24 * 3_600_000;

export interface Candidate {
  arrival: Arrival;
  kind?: RecordKind;
  reading?: Reading;
  resolved?: ResolvedRecord;
}

/** What the screen made of an arrival with signs. */
interface Finding {
  signs: Sign[];
  /** The signs that have not been cleared. */
  open: Sign[];
  heldFor: string[];
}

/**
 * Decides which of a publisher's arrivals may be merged at once, for the length of a run. A read's suspects are parked
 * until `judgeRead` has counted them all. A push is judged as it comes, with those of the last ten minutes.
 */
export class Screen {
  readonly limits: Limits;
  readonly channel: Channel;
  /** The ids of the signs for which records are held. A further record with one of them joins the hold. */
  readonly heldSigns: Set<string>;
  /** The values of the re-keyed records that a person has approved. Their old keys may be deleted. */
  readonly approvedContents = new DigestFilter();
  isReading = false;
  /** Records have joined a hold in this run. */
  hasHeld = false;
  /** How many new keys the read has merged without waiting for its end. */
  newKeysMerged = 0;
  recent: RecentCount[];
  private newKeysSeen = 0;
  private contents?: DigestFilter;
  private hasNewRecent = false;
  private readonly remapped: Set<string>;
  private readonly findings = new WeakMap<Arrival, Finding>();
  private position = 0;

  constructor(
    private readonly runtime: Runtime,
    private readonly publisher: Publisher,
    private readonly state: EndpointState,
  ) {
    this.limits = new Limits(runtime.store, publisher, () => new SignCounts(this.recent).get('deleted')?.count ?? 0);
    this.channel = channelOf(runtime.hub, publisher);
    this.heldSigns = heldSignsOf(state);
    this.recent = stillRecent(JSON.parse(state.recentSigns ?? '[]') as RecentCount[], runtime.now());
    this.remapped = remappedProperties(publisher, state.readWith);
  }

  /** Gives the arrivals that must not be merged now. */
  async suspectsAmong(set: EntitySet, candidates: Candidate[]): Promise<Set<Arrival>> {
    const [read, pushed] = [new SignCounts(), new SignCounts(this.recent)];
    const found: [Arrival, Finding, isAtEdge: boolean][] = [];
    for (const [place, candidate] of candidates.entries()) {
      const { arrival } = candidate;
      const signs = withLastingSigns(this.signsOf(set, candidate), arrival.suspicion?.signs);
      this.findings.delete(arrival);
      if (signs.length === 0) continue;
      const cleared = new Set(arrival.suspicion?.cleared);
      const finding = { signs, open: signs.filter(({ id }) => !cleared.has(id)), heldFor: [] };
      for (const sign of finding.open) (this.isOfRead(arrival) ? read : pushed).add(sign);
      this.findings.set(arrival, finding);
      found.push([arrival, finding, place < SURE_SAMPLE || place >= candidates.length - SURE_SAMPLE]);
    }

    this.newKeysSeen += read.get('re-keyed')?.count ?? 0;
    const share = this.publisher.publishing.changeLimit?.share ?? 0;
    const suspects = new Set<Arrival>();
    for (const [arrival, finding, isAtEdge] of found) {
      // A run of records with one value may begin or end at the edge of a batch, and go on in the next.
      const isSample = !isAtEdge && candidates.length * share >= SURE_SAMPLE;
      for (const sign of finding.open.filter(({ kind }) => kind !== 'filled')) {
        if (await this.isHeld(arrival, sign, pushed)) finding.heldFor.push(sign.id);
        else if (await this.needsWholeRead(arrival, sign, isSample ? read : undefined)) suspects.add(arrival);
      }
      if (finding.heldFor.length > 0) suspects.add(arrival);
    }
    return suspects;
  }

  /** How a suspect is parked. */
  parkingOf(arrival: Arrival): Parking {
    const { via, checked, suspicion: former } = arrival;
    const { signs = [], heldFor: ids = [] } = this.findings.get(arrival) ?? {};
    const { version } = this.runtime;
    const suspicion: Suspicion = { signs, cleared: former?.cleared, version, position: (this.position += 1) };
    const stored = { ...toStored(arrival), via };
    if (ids.length === 0) return { ...stored, kind: 'suspect', suspicion: { ...suspicion, checked, isInRead: true } };
    const known = new Set(former?.signs.map(({ id }) => id));
    const heldAt = signs.every(({ id }) => known.has(id)) ? former?.heldAt : undefined;
    return this.hold(stored, { ...suspicion, heldAt }, ids);
  }

  hold(record: Omit<Parking, 'kind'>, suspicion: Suspicion, ids: string[]): Parking {
    const { signs, cleared, version, position, heldAt = this.runtime.now() } = suspicion;
    this.hasHeld ||= suspicion.heldAt === undefined;
    for (const id of ids) this.heldSigns.add(id);
    const kind = ids.includes('deleted') ? 'held-deletion' : 'held';
    return { ...record, kind, suspicion: { signs, cleared, version, position, heldAt, heldFor: [...new Set(ids)] } };
  }

  /** To be called with the arrivals that were published. */
  notePublished(arrivals: Arrival[]): void {
    const signs: Sign[] = [];
    for (const arrival of arrivals) {
      const finding = this.findings.get(arrival);
      if (!finding) continue;
      const content = finding.signs.find(({ kind }) => kind === 're-keyed')?.old;
      if (content !== undefined && this.isOfRead(arrival)) this.newKeysMerged += 1;
      if (content !== undefined && arrival.suspicion?.isApproved) this.approvedContents.add(content);
      if (!this.isOfRead(arrival))
        for (const sign of finding.open) if (sign.kind !== 'filled' && sign.kind !== 're-keyed') signs.push(sign);
    }
    if (signs.length === 0) return;
    this.recent = withRecentSigns(this.recent, signs, this.runtime.now());
    this.hasNewRecent = true;
  }

  /** Stores the counts of the pushes that got through, so that a crash does not start the ten minutes anew. */
  async storeRecent(): Promise<void> {
    if (!this.hasNewRecent) return;
    await this.runtime.store.endpoints.update(this.publisher.id, { set: { recentSigns: JSON.stringify(this.recent) } });
    this.hasNewRecent = false;
  }

  /** What the endpoint's state is to keep for the next run. */
  memory(hasReadAll: boolean): EndpointChange['set'] {
    const { state, recent } = this;
    const now = this.runtime.now();
    const { remappedAt = now } = state;
    const isUnderNewMap = hasReadAll || (!this.publisher.publishing.polled && now - remappedAt > REMAPPING_MS);
    const settled = { readWith: mapDigestsOf(this.publisher), remappedAt: undefined };
    return {
      ...(this.hasNewRecent && { recentSigns: JSON.stringify(recent) }),
      ...(recent.length === 0 && { recentSigns: undefined }),
      ...(state.readWith === undefined && settled),
      ...(this.remapped.size > 0 && (isUnderNewMap ? settled : { remappedAt })),
    };
  }

  signsOf(set: EntitySet, { arrival, kind, reading, resolved }: Candidate): Sign[] {
    const { channel } = this;
    const { changeLimit } = this.publisher.publishing;
    const { key, via, suspicion } = arrival;
    const had = (id: string): boolean => suspicion?.signs.some((sign) => sign.id === id) === true;
    const entity = set.byKey(channel.space.id, key.text);
    if (kind?.is === 'deletion') {
      // The deletions that a read finds are counted by `applyDeletions`.
      const isLinked = entity?.published && linkByKey(entity, channel.space.id, key.text)?.ended === undefined;
      return isLinked && (via === 'push' || had('deleted')) ? [signOfDeletion(channel, key)] : [];
    }
    if (!changeLimit || !reading || !resolved) return [];
    if (entity?.published)
      return signsOfChange({ set, now: this.runtime.now(), remapped: this.remapped }, channel, reading, resolved);
    // A first load has no old keys that could vanish.
    if (!had('re-keyed') && !(this.isOfRead(arrival) && this.state.lastReadAt !== undefined)) return [];
    const content = contentOfRecord(channel, resolved);
    return content === undefined ? [] : [signOfNewKey(channel, key, content)];
  }

  private isOfRead({ via }: Arrival): boolean {
    return this.isReading && via === 'poll';
  }

  /** A held record stays held until it is mended or approved, however few others are left. */
  private async isHeld(arrival: Arrival, { id, kind }: Sign, pushed: SignCounts): Promise<boolean> {
    if (arrival.suspicion?.heldFor?.includes(id) || kind === 'recreated') return true;
    if (kind === 're-keyed') return false;
    const count = this.isOfRead(arrival) ? undefined : pushed.get(id);
    return this.heldSigns.has(id) || (count !== undefined && this.limits.isAccident(count));
  }

  /** `sample` has the counts of a batch that is large enough to stand for the read. */
  private async needsWholeRead(arrival: Arrival, sign: Sign, sample: SignCounts | undefined): Promise<boolean> {
    if (sign.kind === 'deleted') return false;
    if (!this.isOfRead(arrival)) return arrival.suspicion?.isInRead === true;
    const count = sign.kind === 'flattened' ? sample?.get(sign.id) : undefined;
    if (count && (count.count === 1 || varietyOf(count) <= 0.5)) return false;
    if (!(await this.limits.canHaveMany(sign.space))) return false;
    return sign.kind !== 're-keyed' || this.mayBeKnown(sign);
  }

  /**
   * Says whether a new key may have the values of a known record. To find out takes a look at all those records, so a
   * few new keys among many known ones simply wait.
   */
  private async mayBeKnown(sign: Sign): Promise<boolean> {
    if (!this.contents) {
      const isLarge = await this.limits.hasAtLeast(sign.space, LARGE_PUBLISHER);
      if (isLarge && !(await this.limits.isMany(sign, this.newKeysSeen))) return true;
      this.contents = new DigestFilter();
      for await (const [, content] of knownContents(this.runtime, this.channel)) this.contents.add(content);
    }
    return this.contents.has(sign.old);
  }
}

/** An approved hold takes in no further records: they are counted anew. */
export function heldSignsOf({ heldChanges, heldPushedDeletions }: EndpointState): Set<string> {
  return new Set([heldChanges, heldPushedDeletions].flatMap((hold) => (hold?.isApproved ? [] : (hold?.signs ?? []))));
}
