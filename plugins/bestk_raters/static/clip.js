// What an audio or video element has loaded and played.

// Browsers report a little less than was played.
const PLAYED_SHARE = 0.95;
// How far what a browser reports of a clip's times may be off.
const SLACK_SECONDS = 0.1;

const covered = (ranges) =>
  Array.from(ranges, (_, i) => ranges.end(i) - ranges.start(i)).reduce((a, b) => a + b, 0);

export class Clip {
  #hasArrived = false;
  // Where playing ran out of data, until it goes on from there.
  #starvedAt = null;

  constructor(player, onChange) {
    this.player = player;
    const on = (names, listener) => {
      for (const name of names.split(" ")) player.addEventListener(name, listener);
    };
    on("waiting", () => {
      if (this.#hasArrived && !player.seeking) this.#starvedAt ??= player.currentTime;
    });
    on("canplay playing timeupdate ended", () => {
      const goesOn = player.readyState >= player.HAVE_FUTURE_DATA || player.ended;
      if (goesOn && player.currentTime >= this.#starvedAt - SLACK_SECONDS) this.#starvedAt = null;
    });
    on("loadeddata canplay progress suspend waiting timeupdate pause ended", () => {
      this.#hasArrived ||= player.readyState >= player.HAVE_CURRENT_DATA && !this.isFetching;
      onChange();
    });
  }

  // A browser stops once it has all of a short clip, or enough of a long one. An iPhone fetches
  // nothing until a clip is played.
  get isFetching() {
    return this.player.networkState === this.player.NETWORK_LOADING && !this.#isWhole;
  }

  // Whether it can be heard through. Its first seconds are not enough: the rest may never come.
  get isLoaded() {
    return this.#hasArrived && (this.#starvedAt === null || this.#isWhole);
  }

  // A long clip, of which the browser has taken as much as it wants for now.
  get isPartial() {
    return this.#hasArrived && !this.#isWhole;
  }

  // A browser that lacks a video's codec plays its sound, and reports no error.
  get isBlank() {
    const { videoWidth, readyState, HAVE_CURRENT_DATA } = this.player;
    return videoWidth === 0 && readyState >= HAVE_CURRENT_DATA;
  }

  // Seeking to the end is not playing to it.
  get wasPlayed() {
    const { played, duration } = this.player;
    const hasEnded = played.length && played.end(played.length - 1) >= duration - SLACK_SECONDS;
    const isThrough = hasEnded || this.player.ended;
    return isThrough && covered(played) >= PLAYED_SHARE * duration - SLACK_SECONDS;
  }

  get #isWhole() {
    return covered(this.player.buffered) >= this.player.duration - SLACK_SECONDS;
  }
}

// Versions of one recording, which can be compared moment by moment.
export function areEquallyLong(players) {
  const lengths = players.map(({ duration }) => duration).filter(Number.isFinite);
  return lengths.length > 1 && Math.max(...lengths) - Math.min(...lengths) <= SLACK_SECONDS;
}

// Only one clip plays at a time. With `inPlace`, this one goes on from where the other was.
export function takeOver(player, players, inPlace) {
  for (const other of players.filter((each) => each !== player && !each.paused)) {
    other.pause();
    if (inPlace && !(other.currentTime >= player.duration)) player.currentTime = other.currentTime;
  }
}
