import { useState, type ReactNode } from 'react';
import { ENDPOINT_TYPES } from '../../core/hub/types';
import { FormDialog, InfoDialog } from '../ui/dialog';
import { Choice, Field } from '../ui/fields';
import { Failure } from '../ui/states';
import { AuthFields } from './auth-fields';
import { namesIn, readDocument } from './hub-document';
import { addEndpoint, connectorOf, CONNECTORS } from './new-endpoint';
import { useCheckedEdit } from './use-checked-edit';

interface Props {
  text: string;
  onChange: (text: string) => void;
  onClose: () => void;
}

interface Names {
  systems: string[];
  models: string[];
}

function EndpointForm({ text, systems, models, onChange, onClose }: Props & Names): ReactNode {
  const [system, setSystem] = useState(systems[0] ?? '');
  const [newConnector, setNewConnector] = useState('rest');
  const [model, setModel] = useState(models[0] ?? '');
  const [type, setType] = useState('publish');
  const connector = system ? connectorOf(text, system) : newConnector;
  const settings = CONNECTORS.get(connector);
  const canSchedule = !['subscribe', 'batch-subscribe', 'data-provider'].includes(type);
  const { checkbox, write } = useCheckedEdit(text, onChange);
  const add = (form: FormData): Promise<void> =>
    write(addEndpoint(text, { system, connector, model, type }, form), form);
  return (
    <FormDialog title="Add an endpoint" verb="Add to the draft" isWide onSubmit={add} onClose={onClose}>
      <div className="columns">
        <Field label="Name" name="name" placeholder="crm-contacts" required />
        <Choice label="Type" value={type} options={ENDPOINT_TYPES} onChange={setType} />
      </div>
      <div className="columns">
        <Choice label="System" value={system} options={systems} other="A new system" onChange={setSystem} />
        {!system && settings && (
          <>
            <Field label="System's name" name="system" required />
            <Choice label="Connector" value={connector} options={[...CONNECTORS.keys()]} onChange={setNewConnector} />
            <Field label={settings.system.label} name="address" placeholder={settings.system.example} required />
          </>
        )}
      </div>
      {!system && connector === 'rest' && <AuthFields />}
      <div className="columns">
        <Choice label="Model" value={model} options={models} other="A new model" onChange={setModel} />
        {!model && (
          <>
            <Field label="Model's name" name="model" placeholder="Contact" required />
            <Field
              label="Properties"
              name="properties"
              placeholder="name, email"
              hint="Each starts as a string."
              required
            />
          </>
        )}
      </div>
      <div className="columns">
        {settings?.resource && (
          <Field label={settings.resource.label} name="resource" placeholder={settings.resource.example} required />
        )}
        {connector !== 'warehouse' && (
          <Field label="Key" name="key" placeholder="id" hint="The field, or fields, that identify a record." />
        )}
        {canSchedule && (
          <Field
            label="Schedule"
            name="schedule"
            placeholder="5m"
            hint="Such as 5m, or a cron line. Empty: only when you sync."
          />
        )}
      </div>
      {checkbox}
    </FormDialog>
  );
}

function namesOf(text: string): Names | Error {
  try {
    const document = readDocument(text);
    return { systems: namesIn(document, 'systems'), models: namesIn(document, 'models') };
  } catch (error) {
    return error as Error;
  }
}

export function EndpointDialog(props: Props): ReactNode {
  const names = namesOf(props.text);
  if (!(names instanceof Error)) return <EndpointForm {...props} {...names} />;
  return (
    <InfoDialog title="Add an endpoint" onClose={props.onClose}>
      <Failure error={names} />
    </InfoDialog>
  );
}
