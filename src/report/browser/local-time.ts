const FORMAT = new Intl.DateTimeFormat(undefined, {
  year: 'numeric',
  month: 'short',
  day: 'numeric',
  hour: 'numeric',
  minute: '2-digit',
  timeZoneName: 'short',
});

/** Shows its `datetime` in the reader's own zone, which a mailed file or a tunnelled server can't know. */
class LocalTime extends HTMLElement {
  static observedAttributes = ['datetime'];

  attributeChangedCallback() {
    const time = Date.parse(this.getAttribute('datetime') ?? '');
    if (!Number.isNaN(time)) this.textContent = FORMAT.format(time);
  }
}

customElements.define('local-time', LocalTime);
