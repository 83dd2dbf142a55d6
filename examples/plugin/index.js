/** Tickets lie outside the workspace, where no built-in tool reaches: in $TICKETS_FILE, or else ./tickets.json. */
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { definePlugin } from 'harnessie';

const FILE = process.env.TICKETS_FILE ?? 'tickets.json';

/** @typedef {{ id: number, title: string, body: string, resolution?: string }} Ticket */

/**
 * @param {number} id
 * @returns {{ tickets: Ticket[], ticket: Ticket }}
 */
function load(id) {
  /** @type {Ticket[]} */
  const tickets = JSON.parse(readFileSync(FILE, 'utf8'));
  const ticket = tickets.find((candidate) => candidate.id === id);
  if (!ticket) throw new Error(`There is no ticket ${id}.`);
  return { tickets, ticket };
}

export default definePlugin({
  name: 'tickets',
  tools: {
    show: {
      description: 'Shows a ticket: its title, its body and, once it is closed, its resolution.',
      parameters: {
        type: 'object',
        properties: { id: { type: 'integer' } },
        required: ['id'],
        additionalProperties: false,
      },
      effect: 'read',
      roles: ['orchestrator', 'worker', 'verifier'],
      run: ({ id }) => load(id).ticket,
    },
    close: {
      description: 'Closes a ticket, saying what was done about it.',
      parameters: {
        type: 'object',
        properties: { id: { type: 'integer' }, resolution: { type: 'string', minLength: 1 } },
        required: ['id', 'resolution'],
        additionalProperties: false,
      },
      effect: 'write',
      needsApproval: true,
      // Agents call at the same time. With no `await` between the read and the write, neither loses the other's change.
      run({ id, resolution }) {
        const { tickets, ticket } = load(id);
        if (ticket.resolution !== undefined) throw new Error(`Ticket ${id} is already closed.`);
        ticket.resolution = resolution;
        writeFileSync(`${FILE}.new`, `${JSON.stringify(tickets, null, 2)}\n`);
        renameSync(`${FILE}.new`, FILE);
        return `Closed ticket ${id}.`;
      },
    },
  },
});
