// One machine's place in the cluster. It joins, stays for as long as the connection does, and joins again.
import { once } from "node:events";
import type { NatsConnection } from "@nats-io/transport-node";
import type { ClusterSettings } from "../../manifest/bridge-types.ts";
import { Code, Failure } from "../../system/failure.ts";
import { pause, pauseAfter } from "../persist.ts";
import { answerCalls, call } from "./calls.ts";
import { dial, PATIENCE_MS, troubleOf } from "./connection.ts";
import type { HostRecord } from "./envelopes.ts";
import { openPost, type Post, USUAL_LIMIT } from "./post.ts";
import { Registry } from "./registry.ts";

const BEAT_MS = 2000;
/** Counted, not timed, so that a machine that was suspended does not take all the others for gone. */
const MISSED_BEATS = 3;
const LONGEST_PAUSE_MS = 4000;
/** Folds the changes of a busy machine into one record. */
const GATHER_MS = 50;

/** The fleet on this machine, as the cluster needs it. */
export interface Machine {
  record(): HostRecord;
  /** Resolves when the record may have changed. */
  changed(stop: AbortSignal): Promise<void>;
  /** Passes on what others have to hear, until `stop`. */
  sendAll(membership: Membership, send: Post["send"], stop: AbortSignal): Promise<void>;
  /** Resolves when the envelope has had its effect, with a promise for when that is on disk. */
  receive(text: string): Promise<{ stored: Promise<void> }>;
  answer(method: string, params: unknown): unknown;
  /** Something that `Membership` shows has changed. */
  noticed(): void;
}

export class Membership {
  readonly settings: ClusterSettings;
  /** The other hosts that have ever joined, as last heard. */
  readonly records = new Map<string, HostRecord>();
  /** Why this machine is not in the cluster. */
  trouble: Failure | undefined = new Failure("it is joining", Code.notUp);
  /** Resolves when the first try has ended, one way or the other. */
  readonly tried: Promise<void>;
  hasTried = false;
  limit = USUAL_LIMIT;
  /** The server lets anyone in. */
  open = false;
  readonly #machine: Machine;
  readonly #missed = new Map<string, number>();
  readonly #stop = new AbortController();
  readonly #ended: Promise<void>;
  #connection: NatsConnection | undefined;
  #leaving = false;

  constructor(settings: ClusterSettings, machine: Machine, after: Promise<unknown>) {
    this.settings = settings;
    this.#machine = machine;
    const { promise, resolve } = Promise.withResolvers<void>();
    this.tried = promise;
    this.#ended = after.then(() => this.#stay(resolve)).finally(resolve);
  }

  reaches(host: string): boolean {
    return !this.trouble && !this.records.get(host)?.down && (this.#missed.get(host) ?? Infinity) < MISSED_BEATS;
  }

  async call(host: string, method: string, params: object): Promise<unknown> {
    if (!this.#connection) throw new Failure(`The host ${host} is unreachable.`, Code.notUp);
    return call(this.#connection, this.settings.name, host, method, params);
  }

  /** With `leaving`, the host's name is given up. */
  stop(leaving: boolean): Promise<void> {
    this.#leaving = leaving;
    this.#stop.abort();
    return this.#ended;
  }

  async #stay(tried: () => void): Promise<void> {
    const stop = this.#stop.signal;
    for (let failures = 0; !stop.aborted; await pause(Math.min(pauseAfter(failures++) / 4, LONGEST_PAUSE_MS), stop)) {
      let connection: NatsConnection | undefined;
      try {
        connection = await dial(this.settings);
        await this.#attend(connection, () => {
          failures = 0;
          this.#show(undefined);
          tried();
        });
      } catch (error) {
        this.#show(troubleOf(error, this.settings));
        tried();
      }
      this.#connection = undefined;
      await connection?.close();
    }
  }

  /** Rejects when anything fails, and resolves only once it is told to stop. */
  async #attend(connection: NatsConnection, joined: () => void): Promise<void> {
    const { name, host } = this.settings;
    const machine = this.#machine;
    const post = await openPost(connection, name);
    const registry = await Registry.claim(connection, this.settings, machine.record());
    this.#connection = connection;
    this.limit = post.limit;
    this.open = !connection.info?.auth_required && !connection.info?.tls_verify;
    answerCalls(connection, name, host, machine.answer);

    const broken = new AbortController();
    const over = AbortSignal.any([broken.signal, this.#stop.signal]);
    // It may have been stopped while it joined.
    const ended = over.aborted || once(over, "abort");
    const lost = () => broken.abort(new Error("the connection was lost"));
    const run = (work: Promise<unknown>) => work.then(lost, (error) => broken.abort(error));
    const known = Promise.withResolvers<void>();
    void run(connection.closed().then((error) => error && Promise.reject(error)));
    void run(registry.watch((other, record) => this.#seen(other, record), known.resolve));
    void run(post.receive(host, machine.receive));
    void run(this.#beat(connection, over));
    const shown = run(this.#keepRecord(registry, over));
    const sent = run(
      Promise.race([known.promise, ended])
        .then(() => this.#greetAll())
        .then(() => {
          over.throwIfAborted();
          joined();
          return machine.sendAll(this, post.send, over);
        }),
    );
    await ended;
    // A connection that is closed fails what waits on it, which a silent server would not.
    const giveUp = setTimeout(() => connection.close(), this.#stop.signal.aborted ? PATIENCE_MS : 0);
    await Promise.all([shown, sent]);
    if (this.#leaving) await registry.write({ ...machine.record(), down: true }).catch(() => {});
    clearTimeout(giveUp);
    if (!this.#stop.signal.aborted) throw broken.signal.reason;
  }

  async #keepRecord(registry: Registry, over: AbortSignal): Promise<void> {
    for (let written = ""; !over.aborted; await pause(GATHER_MS, over)) {
      const record = this.#machine.record();
      const digest = JSON.stringify(record);
      if (digest === written) await this.#machine.changed(over);
      else await registry.write(record);
      written = digest;
    }
  }

  async #beat(connection: NatsConnection, over: AbortSignal): Promise<void> {
    const prefix = `orchestrator.${this.settings.name}.beat.`;
    connection.subscribe(`${prefix}*`, {
      callback: (error, beat) => void (error || this.#heard(beat.subject.slice(prefix.length))),
    });
    for (; !over.aborted; await pause(BEAT_MS, over)) {
      connection.publish(prefix + this.settings.host);
      for (const [host, missed] of this.#missed) {
        this.#missed.set(host, missed + 1);
        if (missed + 1 === MISSED_BEATS) this.#machine.noticed();
      }
    }
  }

  /** Without waiting for their beats. One that is slow to answer is heard later. */
  async #greetAll(): Promise<void> {
    this.#missed.clear();
    const greet = (host: string) => this.call(host, "ping", {}).then(() => this.#heard(host));
    await Promise.race([Promise.allSettled([...this.records.keys()].map(greet)), pause(500, this.#stop.signal)]);
  }

  #heard(host: string): void {
    const reached = this.reaches(host);
    this.#missed.set(host, 0);
    if (!reached) this.#machine.noticed();
  }

  #seen(host: string, record: HostRecord | undefined): void {
    if (record) this.records.set(host, record);
    else this.records.delete(host);
    if (record && !this.trouble) this.#missed.set(host, 0);
    this.#machine.noticed();
  }

  #show(trouble: Failure | undefined): void {
    this.trouble = trouble;
    this.hasTried = true;
    this.#machine.noticed();
  }
}
