package dev.sortie.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.model.api.Check;
import org.junit.jupiter.api.Test;

class OpenStackRentalsIT extends RentalsContract<FakeOpenStack> {
    OpenStackRentalsIT() {
        super(new FakeOpenStack());
    }

    @Test
    void aFlavourWithAGpuTakesTheGpuImageAndAnExpiredTokenIsReplaced() {
        String account = cloud.account()
                .replaceFirst("username.*lab", "credential_id: app, credential_secret: " + FakeOpenStack.PASSWORD);
        start(config(account + ", max_nodes: 2, templates: [t1-45, b2-7]"));
        int logins = cloud.logins;
        tick();
        want(1, 0);
        want(1, 1);
        assertThat(cloud.guests)
                .extracting(it -> it.order.get("image"))
                .containsExactly("id of Debian 12", "id of NVIDIA");
        assertThat(cloud.logins - logins).isGreaterThan(1);
    }

    @Test
    void checkNamesWhatIsWrong() {
        start("max_nodes: 1, templates: [b2-7, b2-8, {name: other, flavor: b2-7, networks: [lan]}]");
        assertThat(rentals.check())
                .extracting(Check::detail)
                .endsWith(
                        "2 CPUs, 0 GPUs and 6.8 GB",
                        "there is no flavor 'b2-8'; did you mean 'b2-7'?",
                        "there is no network 'lan'");
        start(config(cloud.account().replace(FakeOpenStack.PASSWORD, "wrong") + ", max_nodes: 1, flavor: b2-7"));
        assertThat(rentals.check().get(0).detail()).startsWith("the login failed: status 401");
    }
}
