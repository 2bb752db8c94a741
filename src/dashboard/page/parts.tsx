// Small pieces that several views use.
import { type ComponentChildren, createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import { age } from "../../views/figures.ts";

const Now = createContext(0);

/** Only the ages move with it. */
export function Clock({ children }: { children: ComponentChildren }) {
  const [now, setNow] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => document.hidden || setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return <Now.Provider value={now}>{children}</Now.Provider>;
}

export function Age({ since }: { since: string }) {
  useContext(Now);
  return <time dateTime={since}>{age(since)}</time>;
}

const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

export function Time({ at }: { at: string }) {
  const time = new Date(at);
  const today = time.toDateString() === new Date().toDateString();
  return <time dateTime={at}>{today ? TIME.format(time) : `${DAY.format(time)} ${TIME.format(time)}`}</time>;
}

export const State = ({ state, count }: { state: string; count?: number }) => (
  <span class="state" data-state={state}>
    {count} {state}
  </span>
);

export const Unconfined = ({ why }: { why: string | null }) =>
  why ? (
    <span class="state" data-state="unconfined" title={why}>
      unconfined
    </span>
  ) : null;

/** The product's messages put commands between backticks. */
export const Prose = ({ text }: { text: string }) => (
  <>{text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}</>
);

export const Problem = ({ text }: { text: string | null | undefined }) =>
  text ? (
    <p class="problem" role="alert">
      <Prose text={text} />
    </p>
  ) : null;

export const Empty = ({ title, text }: { title: string; text: string }) => (
  <div class="empty">
    <h2>{title}</h2>
    <p>
      <Prose text={text} />
    </p>
  </div>
);

interface TabsProps {
  label: string;
  names: string[];
  current: string;
  link(name: string): string;
}

export const Tabs = ({ label, names, current, link }: TabsProps) => (
  <nav class="tabs" aria-label={label}>
    {names.map((name) => (
      <a key={name} href={link(name)} aria-current={name === current ? "page" : undefined}>
        {name.charAt(0).toUpperCase() + name.slice(1)}
      </a>
    ))}
  </nav>
);
