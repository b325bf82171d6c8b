const PATHS = {
  logo: "M2 3.5h12M2 8h7.5M2 12.5h4",
  theme: "M13.5 9.5A5.8 5.8 0 0 1 6.5 2.5a5.8 5.8 0 1 0 7 7z",
  help: "M5.5 5.8a2.5 2.5 0 1 1 3.6 2.2c-.8.4-1.1.9-1.1 1.8M8 12.8v.1",
  close: "M4 4l8 8M12 4l-8 8",
  previous: "M10 3.5 5.5 8l4.5 4.5",
  next: "M6 3.5 10.5 8 6 12.5",
  up: "M3.5 10 8 5.5 12.5 10",
  copy: "M5.5 5.5h8v8h-8zM2.5 10.5v-8h8",
  check: "M3 8.5 6.5 12 13 4.5",
  down: "M3.5 6 8 10.5 12.5 6",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  file: "M4 1.5h5l3.5 3.5v9.5H4zM9 1.5V5h3.5M6.3 9.8h4M8.3 7.8v4",
};

export function Icon({name}: {name: keyof typeof PATHS}) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

export function IconButton(props: {name: keyof typeof PATHS; label: string; onClick: () => void}) {
  return (
    <button class="icon-button" aria-label={props.label} data-tip={props.label} onClick={props.onClick}>
      <Icon name={props.name} />
    </button>
  );
}
