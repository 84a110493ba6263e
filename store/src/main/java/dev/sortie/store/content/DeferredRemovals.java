package dev.sortie.store.content;

import dev.sortie.store.database.Database;
import java.io.IOException;

/** Says when files that the database no longer refers to may go. */
public interface DeferredRemovals {
    DeferredRemovals ALWAYS = new DeferredRemovals() {
        @Override
        public boolean allowed() {
            return true;
        }

        @Override
        public void beforeEach() {}
    };

    /** Ask after finding the files unneeded: a backup that begins later has no use for them either. */
    boolean allowed() throws IOException;

    /** Refuses a server whose successor may have come to need them. */
    void beforeEach();

    static DeferredRemovals of(Database database) {
        return new DeferredRemovals() {
            @Override
            public boolean allowed() throws IOException {
                return !database.beingBackedUp();
            }

            @Override
            public void beforeEach() {
                database.requireLead();
            }
        };
    }
}
