<View>
  <Header value="Queue of $cqaal_assignee" size="5" style="margin: 6px"/>
  <Labels name="label" toName="text">
    <Label value="problem" background="#d55e00"/>
    <Label value="drug" background="#009e73"/>
    <Label value="dose" background="#999933"/>
    <Label value="test" background="#0072b2"/>
    <Label value="procedure" background="#cc79a7"/>
  </Labels>
  <Style>.note div { line-height: 3.2 !important; }</Style>
  <Header value="$cqaal_before" size="5" style="margin: 6px; font-size: 14px; font-weight: normal; white-space: pre-wrap; opacity: 0.6"/>
  <View className="note">
    <Text name="text" value="$text" showLabels="true"/>
  </View>
  <Header value="$cqaal_after" size="5" style="margin: 6px; font-size: 14px; font-weight: normal; white-space: pre-wrap; opacity: 0.6"/>
  <View style="position: sticky; bottom: 0; z-index: 101; background: var(--color-neutral-background, white)" visibleWhen="region-selected" whenLabelValue="problem,drug,test,procedure">
    <Header value="Assertion" size="5"/>
    <Choices name="assertion" toName="text" perRegion="true" showInline="true" choice="single-radio">
      <Choice value="present"/>
      <Choice value="absent"/>
      <Choice value="possible"/>
      <Choice value="family"/>
      <Choice value="past"/>
    </Choices>
    <Header value="Code" size="5"/>
    <TextArea name="code" toName="text" perRegion="true" rows="1" editable="true" placeholder="Type a code, then press Enter"/>
  </View>
  <Relations>
    <Relation value="has-dose"/>
    <Relation value="same-entity"/>
  </Relations>
  <Choices name="flag" toName="text" choice="multiple">
    <Choice value="Flag for review"/>
  </Choices>
</View>
