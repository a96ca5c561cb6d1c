import { canonicalJson, toJson } from '../../core/values/json';
import type { HubDescription, Property } from '../api/types';

export const propertiesOf = (description: HubDescription | undefined, model: string): Property[] =>
  description?.models.find(({ name }) => name === model)?.properties ?? [];

/** Leaves out the lists of children, which do not fit into one cell or one field. */
export const withoutChildren = (properties: Property[]): Property[] =>
  properties.filter(({ kind }) => kind !== 'children');

/** A value that is not known differs from nothing. */
export const differ = (one: unknown, other: unknown): boolean =>
  one !== undefined && other !== undefined && canonicalJson(toJson(one)) !== canonicalJson(toJson(other));
