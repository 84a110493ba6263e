package dev.sortie.store;

import java.io.IOException;

/** Says when files that the database no longer refers to may go. */
interface Removals {
    Removals ALWAYS = new Removals() {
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

    static Removals of(Database database) {
        return new Removals() {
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
