package dev.sortie.e2e.vms;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.kit.vms.RentalsContract;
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
    void aFlavourWithoutADiskNeedsABootVolumeThatGoesWithTheMachine() {
        start("max_nodes: 1, flavor: tiny");
        tick();
        want(1, 0);
        assertThat(rentals.closed(rentals.config().templates().get(0)).orElseThrow())
                .contains("zero disk; give the template a 'boot_volume'");
        start("max_nodes: 1, flavor: tiny, boot_volume: 20.5GB");
        tick();
        want(1, 0);
        assertThat(cloud.guests.get(0).order.get("image")).isEmpty();
        assertThat(cloud.guests.get(0).order.get("volumes"))
                .contains("\"uuid\":\"id of Debian 12\"", "\"volume_size\":21", "\"delete_on_termination\":true");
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
