import { Handle, Position, type NodeProps } from '@xyflow/react';
import type { ReactNode } from 'react';
import type { EndpointStatus } from '../api/types';
import { useHub } from '../shell/context';
import { Badge } from '../ui/badge';
import { count } from '../ui/format';
import { backlogOf, lagText, stateOf, troublesOf, writtenBy } from './endpoint-state';
import { HEADING_HEIGHT, ROW_HEIGHT, type HubNode, type SystemNode } from './layout';

function Flow({ endpoint }: { endpoint: EndpointStatus }): ReactNode {
  const { name, publishes, subscribes, totals } = endpoint;
  const { label, tone } = stateOf(endpoint);
  const backlog = backlogOf(endpoint);
  const troubles = troublesOf(endpoint).map(({ text }) => text);
  const facts = [
    publishes && `${count(totals.read)} read`,
    subscribes && `${count(writtenBy(endpoint))} written`,
    backlog > 0 && `${count(backlog)} due, lag ${lagText([endpoint])}`,
  ];
  return (
    <>
      <div className="row">
        <span className="grow">{name}</span>
        {tone !== 'plain' && <Badge tone={tone}>{label}</Badge>}
      </div>
      <small title={[...troubles, ...facts].filter(Boolean).join(' · ')}>
        {troubles.length > 0 && <span className="troubled">{troubles.join(' · ')} · </span>}
        {facts.filter(Boolean).join(' · ')}
      </small>
    </>
  );
}

/** It reads its counts itself, so that the picture is laid out and measured only once. */
export function SystemBox({ data: { name, connector, side, rows } }: NodeProps<SystemNode>): ReactNode {
  const endpoints = useHub().status.data?.endpoints ?? [];
  return (
    <div className="box">
      <header style={{ height: HEADING_HEIGHT }}>
        <strong>{name}</strong> <small>{connector}</small>
      </header>
      {rows.map((row) => {
        const endpoint = endpoints.find((one) => one.name === row);
        return (
          <div key={row} className="line" style={{ height: ROW_HEIGHT }}>
            {endpoint && <Flow endpoint={endpoint} />}
            {side === 'left' ? (
              <Handle id={row} type="source" position={Position.Right} />
            ) : (
              <Handle id={row} type="target" position={Position.Left} />
            )}
          </div>
        );
      })}
    </div>
  );
}

export function HubBox({ data: { rows } }: NodeProps<HubNode>): ReactNode {
  return (
    <div className="box hub">
      <header style={{ height: HEADING_HEIGHT }}>
        <strong>{useHub().hub}</strong> <small>hub</small>
      </header>
      {rows.map((model) => (
        <div key={model} className="line" style={{ height: ROW_HEIGHT }}>
          <span>{model}</span>
          <Handle id={model} type="target" position={Position.Left} />
          <Handle id={model} type="source" position={Position.Right} />
        </div>
      ))}
    </div>
  );
}
