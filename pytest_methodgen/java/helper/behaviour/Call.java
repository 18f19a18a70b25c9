package methodgen;

import java.util.List;

/** One call that a test made, with the state that its objects and its class had then. */
final class Call {
    /** The key names the same call in another run of the same tests. */
    final String key;
    final String test;
    final Subject subject;
    final Object[] slots;
    final Snapshot state;
    final Snapshot statics;
    /** These are the slots written out as far as they can be, once the call has been compared. */
    List<Input> written;
    /** This is what the true body did with the call, once it has been compared. */
    Outcome truth;
    /** This is the hash of what the true body did with the call at least a millisecond before that. */
    Long earlierHash;

    Call(String key, String test, Subject subject, Object[] slots) {
        this.key = key;
        this.test = test;
        this.subject = subject;
        this.slots = slots;
        state = Snapshot.of(slots);
        statics = Snapshot.ofStatics(subject.owner);
    }

    void restore() {
        statics.restore();
        state.restore();
    }

    /** An object that two calls share cannot be in both their states at once. */
    boolean isIntact() {
        return Snapshot.of(slots).hash == state.hash;
    }
}
