package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class CustomerTest {
    @Test
    void theDomainIsInLowerCase() {
        assertEquals("example.org", new Customer("Buyer", "Buyer@Example.ORG").emailDomain());
    }
}
